apiVersion: v1
details:
  group: apps
  kind: deployments
  name: gateway
  uid: f0f6eb39-650d-411c-965c-0202f2212e74
kind: Status
metadata: {}
status: Success
