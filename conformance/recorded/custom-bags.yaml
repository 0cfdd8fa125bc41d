apiVersion: goldens.example.com/v1
items:
- apiVersion: goldens.example.com/v1
  kind: Bag
  metadata:
    creationTimestamp: "2026-12-25T12:09:13Z"
    generation: 1
    labels:
      set: listed
    managedFields:
    - apiVersion: goldens.example.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:set: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T12:09:13Z"
    name: bare
    namespace: goldens
    resourceVersion: "223"
    uid: 11456f50-478d-4764-844d-45a816d400da
- aardvark:
    apiVersion: v0
    kind: Decoy
    metadata:
      managedFields:
      - manager: before
      name: early
  apiVersion: goldens.example.com/v1
  kind: Bag
  managedFields:
  - manager: root
  metadata:
    annotations:
      managedFields: '"managedFields":[{"manager":"text"}],'
      trailing: ends in a backslash \
    creationTimestamp: "2026-12-25T12:09:13Z"
    generation: 1
    labels:
      managedFields: label
      set: listed
    managedFields:
    - apiVersion: goldens.example.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:aardvark:
          .: {}
          f:apiVersion: {}
          f:kind: {}
          f:metadata:
            .: {}
            f:managedFields: {}
            f:name: {}
        f:managedFields: {}
        f:metadata:
          f:annotations:
            .: {}
            f:managedFields: {}
            f:trailing: {}
          f:labels:
            .: {}
            f:managedFields: {}
            f:set: {}
        f:spec: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T12:09:13Z"
    name: decoys
    namespace: goldens
    resourceVersion: "222"
    uid: 75943716-90f9-46b3-8e97-07bc5360d2aa
  spec:
    items:
    - metadata:
        managedFields: []
    metadata:
      managedFields:
      - manager: after
    text: |
      metadata:
        managedFields:
        - manager: block
kind: BagList
metadata:
  continue: ""
  resourceVersion: "242"
