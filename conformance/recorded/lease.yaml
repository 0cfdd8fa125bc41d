apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  creationTimestamp: "2026-12-25T12:09:11Z"
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseTransitions: {}
        f:renewTime: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T12:09:11Z"
  name: leader
  namespace: goldens
  resourceVersion: "221"
  uid: 68dd71fe-d930-4d12-a2ed-7844bc6746ad
spec:
  acquireTime: "2024-02-29T23:59:59.000001Z"
  holderIdentity: ""
  leaseTransitions: 0
  renewTime: "1969-12-31T23:59:59.500000Z"
