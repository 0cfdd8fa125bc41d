apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  creationTimestamp: "2026-12-25T12:09:10Z"
  generation: 1
  managedFields:
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:acceptedNames:
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:conditions:
          k:{"type":"Established"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"NamesAccepted"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
    manager: kube-apiserver
    operation: Update
    subresource: status
    time: "2026-12-25T12:09:10Z"
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:conversion:
          .: {}
          f:strategy: {}
        f:group: {}
        f:names:
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:scope: {}
        f:versions: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T12:09:10Z"
  name: bags.goldens.example.com
  resourceVersion: "205"
  uid: 27690761-a88b-4f3f-b83d-67c650f02216
spec:
  conversion:
    strategy: None
  group: goldens.example.com
  names:
    kind: Bag
    listKind: BagList
    plural: bags
    singular: bag
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          sizes:
            items:
              maximum: 1e+21
              minimum: -0.5
              multipleOf: 0.25
              type: number
            maxItems: 0
            type: array
          spec:
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-preserve-unknown-fields: true
          tags:
            additionalProperties:
              enum:
              - a<b
              - "yes"
              type: string
            example:
              a: a<b
              z: "yes"
            type: object
          tuning:
            properties:
              level:
                default: 3
                x-kubernetes-int-or-string: true
            type: object
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
status:
  acceptedNames:
    kind: Bag
    listKind: BagList
    plural: bags
    singular: bag
  conditions:
  - lastTransitionTime: "2026-12-25T12:09:10Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-25T12:09:10Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1
