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
  creationTimestamp: "2026-12-25T11:58:53Z"
  labels:
    app: ledger
  name: fake-keys
  namespace: goldens
  resourceVersion: "217"
  uid: b8741b6d-0c4f-4f0c-a462-7f73bddbb268
type: Opaque
