# The proxy beside one controller, which finds it through KUBECONFIG. The proxy lends the pod's service account.
# Set both images. Needs Kubernetes 1.29 or later, for an init container that keeps running.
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
      - name: kubecodec
        image: kubecodec:0.1.0
        restartPolicy: Always
        args: [proxy, "--listen=127.0.0.1:8001", --trim-lists, --write-kubeconfig=/run/kubecodec/kubeconfig]
        # The controller starts once this passes. It is a command, since the kubelet cannot reach a pod's loopback.
        startupProbe:
          exec: {command: [kubecodec, proxy, "--listen=127.0.0.1:8001", --probe]}
          periodSeconds: 1
          failureThreshold: 60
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
        - {name: kubeconfig, mountPath: /run/kubecodec}
      containers:
      - name: controller
        image: your-controller
        env:
        - {name: KUBECONFIG, value: /run/kubecodec/kubeconfig}
        volumeMounts:
        - {name: kubeconfig, mountPath: /run/kubecodec, readOnly: true}
      volumes:
      - name: kubeconfig
        emptyDir: {medium: Memory}
