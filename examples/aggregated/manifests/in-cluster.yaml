# For a server that runs in the cluster. Replace IMAGE with one whose entry point is aggregated-example,
# and put the serving certificate in the TLS Secret gadgets.
apiVersion: v1
kind: Service
metadata: {name: gadgets, namespace: workshop}
spec:
  selector: {app: gadgets}
  ports:
  - port: 8443
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gadgets, namespace: workshop}
spec:
  # The objects are in memory, so two servers would disagree.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: gadgets}
  template:
    metadata:
      labels: {app: gadgets}
    spec:
      serviceAccountName: gadgets
      containers:
      - name: server
        image: IMAGE
        args: ["--listen=0.0.0.0:8443", --tls-cert-file=/tls/tls.crt, --tls-private-key-file=/tls/tls.key]
        readinessProbe:
          httpGet: {path: /healthz, port: 8443, scheme: HTTPS}
        securityContext:
          runAsUser: 65532
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
        volumeMounts:
        - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
      - name: tls
        secret: {secretName: gadgets}
