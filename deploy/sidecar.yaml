# The proxy beside one controller, which finds it through KUBECONFIG. The proxy lends the pod's service account.
# Set both images. Needs Kubernetes 1.29 or later, for an init container that keeps running.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubecodec-sidecar
data:
  proxy: |
    apiVersion: v1
    kind: Config
    current-context: cluster
    contexts:
    - {name: cluster, context: {cluster: cluster, user: pod}}
    clusters:
    - name: cluster
      cluster:
        server: https://kubernetes.default.svc
        certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
    - {name: pod, user: {tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}}
  controller: |
    apiVersion: v1
    kind: Config
    current-context: proxy
    contexts:
    - {name: proxy, context: {cluster: proxy}}
    clusters:
    - {name: proxy, cluster: {server: "http://127.0.0.1:8001"}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: controller}
    spec:
      initContainers:
      # It has no probes, because the kubelet cannot reach a pod's loopback address.
      - name: kubecodec
        image: kubecodec:0.1.0
        restartPolicy: Always
        args: [proxy, "--listen=127.0.0.1:8001", --kubeconfig=/etc/kubecodec/proxy, --trim-lists]
        resources:
          requests: {cpu: 50m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: kubeconfigs, mountPath: /etc/kubecodec, readOnly: true}
      containers:
      - name: controller
        image: your-controller
        env:
        - {name: KUBECONFIG, value: /etc/kubecodec/controller}
        volumeMounts:
        - {name: kubeconfigs, mountPath: /etc/kubecodec, readOnly: true}
      volumes:
      - name: kubeconfigs
        configMap: {name: kubecodec-sidecar}
