# The proxy as a service. It forwards each caller's own token, so it needs no rights of its own.
# Set the image, and supply a certificate for kubecodec-proxy.NAMESPACE.svc:
#   kubectl create secret tls kubecodec-proxy --cert=tls.crt --key=tls.key
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubecodec-proxy
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: kubecodec-proxy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kubecodec-proxy}
    spec:
      automountServiceAccountToken: false
      containers:
      - name: proxy
        image: kubecodec:0.1.0
        args:
        - proxy
        - --listen=0.0.0.0:8443
        - --tls-cert=/etc/kubecodec/tls/tls.crt
        - --tls-key=/etc/kubecodec/tls/tls.key
        - --upstream=https://kubernetes.default.svc
        - --upstream-ca=/etc/kubecodec/cluster/ca.crt
        - --trim-lists
        ports:
        - {name: https, containerPort: 8443}
        livenessProbe:
          httpGet: {path: /kubecodec/healthz, port: https, scheme: HTTPS}
        readinessProbe:
          httpGet: {path: /kubecodec/readyz, port: https, scheme: HTTPS}
          timeoutSeconds: 5
        lifecycle:
          # Lets the Service stop sending new connections first.
          preStop:
            sleep: {seconds: 5}
        resources:
          requests: {cpu: 100m, memory: 128Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: tls, mountPath: /etc/kubecodec/tls, readOnly: true}
        - {name: cluster, mountPath: /etc/kubecodec/cluster, readOnly: true}
      volumes:
      - name: tls
        secret: {secretName: kubecodec-proxy}
      - name: cluster
        configMap: {name: kube-root-ca.crt}
---
apiVersion: v1
kind: Service
metadata:
  name: kubecodec-proxy
spec:
  selector: {app.kubernetes.io/name: kubecodec-proxy}
  ports:
  - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kubecodec-proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: kubecodec-proxy}
