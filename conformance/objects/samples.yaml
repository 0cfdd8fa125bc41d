# What `kubecodec serve` shows when it is given no files, beside some generated pods.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  labels: {app.kubernetes.io/name: storefront}
spec:
  replicas: 1
  selector: {matchLabels: {app.kubernetes.io/name: storefront}}
  template:
    metadata: {labels: {app.kubernetes.io/name: storefront}}
    spec:
      containers:
      - name: storefront
        image: registry.example.com/shop/storefront:1.4.0
        ports: [{name: http, containerPort: 8080}]
        envFrom: [{configMapRef: {name: storefront}}]
        resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
        readinessProbe: {httpGet: {path: /readyz, port: http}}
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
  labels: {app.kubernetes.io/name: storefront}
spec:
  clusterIP: 127.96.0.10
  selector: {app.kubernetes.io/name: storefront}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: storefront
  labels: {app.kubernetes.io/name: storefront}
data:
  CURRENCY: EUR
  GIFT_WRAP: "on"
  banner.txt: |
    Welcome to the shop.
    Orders ship within two days.
---
apiVersion: v1
kind: Secret
metadata:
  name: database
  labels: {app.kubernetes.io/name: storefront}
stringData: {username: example, password: not-a-real-password}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: sprocket, labels: {line: classic}}
spec: {color: blue, size: 3}
status: {conditions: [{type: Ready, status: "True", reason: Assembled}]}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: flange, labels: {line: deluxe}}
spec: {color: red, size: 12}
status: {conditions: [{type: Ready, status: "False", reason: AwaitingParts}]}
