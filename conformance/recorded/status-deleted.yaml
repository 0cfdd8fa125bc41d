apiVersion: v1
details:
  group: apps
  kind: deployments
  name: gateway
  uid: 218efa7e-3dfd-4dc6-ab12-11b527e8ec55
kind: Status
metadata: {}
status: Success
