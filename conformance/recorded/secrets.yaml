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
    creationTimestamp: "2026-12-25T11:58:53Z"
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
      time: "2026-12-25T11:58:53Z"
    name: fake-keys
    namespace: goldens
    resourceVersion: "217"
    uid: b8741b6d-0c4f-4f0c-a462-7f73bddbb268
  type: Opaque
- metadata:
    creationTimestamp: "2026-12-25T11:58:53Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:type: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-25T11:58:53Z"
    name: no-keys
    namespace: goldens
    resourceVersion: "218"
    uid: 934e3550-a445-460f-a271-f86a5aa9c00f
  type: Opaque
kind: SecretList
metadata:
  resourceVersion: "241"
