apiVersion: v1
data:
  empty: ""
  one: /w==
  text: bm90IGEgcmVhbCBwYXNzd29yZA==
  three: AAEC
  two: +/8=
immutable: false
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T12:09:11Z"
  labels:
    app: ledger
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:empty: {}
        f:one: {}
        f:text: {}
        f:three: {}
        f:two: {}
      f:immutable: {}
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
      f:type: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T12:09:11Z"
  name: fake-keys
  namespace: goldens
  resourceVersion: "217"
  uid: c59e5304-c387-4435-9333-d43bc812640b
type: Opaque
