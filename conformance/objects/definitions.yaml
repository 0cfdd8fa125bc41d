# Custom kinds. The names of the last two invite a reader to guess their shape wrongly.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bags.goldens.example.com}
spec:
  group: goldens.example.com
  scope: Namespaced
  names: {kind: Bag, plural: bags}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-map-type: atomic}
          sizes: {type: array, maxItems: 0, items: {type: number, minimum: -0.5, maximum: 1.0e+21, multipleOf: 0.25}}
          tags: {type: object, additionalProperties: {type: string, enum: ["a<b", "yes"]}, example: {z: "yes", a: "a<b"}}
          tuning: {type: object, properties: {level: {x-kubernetes-int-or-string: true, default: 3}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tables.goldens.example.com}
spec:
  group: goldens.example.com
  scope: Namespaced
  names: {kind: Table, plural: tables}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: guestlists.goldens.example.com}
spec:
  group: goldens.example.com
  scope: Namespaced
  names: {kind: GuestList, plural: guestlists}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
