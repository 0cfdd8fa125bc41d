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
  name: fake-keys
  namespace: goldens
  resourceVersion: "217"
  uid: c59e5304-c387-4435-9333-d43bc812640b
type: Opaque
