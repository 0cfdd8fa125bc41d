apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  creationTimestamp: "2026-12-25T11:58:53Z"
  name: leader
  namespace: goldens
  resourceVersion: "221"
  uid: 9564469f-7dc6-4991-bf1b-9c655557fa4c
spec:
  acquireTime: "2024-02-29T23:59:59.000001Z"
  holderIdentity: ""
  leaseTransitions: 0
  renewTime: "1969-12-31T23:59:59.500000Z"
