aardvark:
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
  creationTimestamp: "2026-12-25T11:58:54Z"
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
    time: "2026-12-25T11:58:54Z"
  name: decoys
  namespace: goldens
  resourceVersion: "222"
  uid: ef6d8988-e3f5-4dba-ad61-9c297c337831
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
