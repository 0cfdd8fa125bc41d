apiVersion: v1
items:
- data:
    empty: ""
    one: /w==
    text: bm90IGEgcmVhbCBwYXNzd29yZA==
    three: AAEC
    two: +/8=
  immutable: false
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
- metadata:
    creationTimestamp: "2026-12-25T12:09:11Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:type: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T12:09:11Z"
    name: no-keys
    namespace: goldens
    resourceVersion: "218"
    uid: dfc72297-7ac2-45f9-a8ae-4264ee9d5cde
  type: Opaque
kind: SecretList
metadata:
  resourceVersion: "242"
