# Replace CA_BUNDLE with the base64 of the CA that signed the server's certificate.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.workshop.example.com}
spec:
  group: workshop.example.com
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 100
  service: {name: gadgets, namespace: workshop, port: 8443}
  caBundle: CA_BUNDLE
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.workshop.example.com}
spec:
  group: workshop.example.com
  version: v1beta1
  groupPriorityMinimum: 1000
  versionPriority: 90
  service: {name: gadgets, namespace: workshop, port: 8443}
  caBundle: CA_BUNDLE
