# The caching proxy as a service. Callers bring their own tokens, and the service account only fills the cache.
# Set the image, name the same resources in --cache and in the ClusterRole, and supply a certificate for
# kubecodec-cache.kube-system.svc:
#   kubectl --namespace=kube-system create secret tls kubecodec-cache --cert=tls.crt --key=tls.key
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubecodec-cache
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubecodec-cache
rules:
- apiGroups: [""]
  resources: [pods, nodes]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubecodec-cache
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubecodec-cache}
subjects:
- {kind: ServiceAccount, name: kubecodec-cache, namespace: kube-system}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubecodec-cache
  namespace: kube-system
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: kubecodec-cache}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kubecodec-cache}
    spec:
      serviceAccountName: kubecodec-cache
      containers:
      - name: proxy
        image: kubecodec:0.1.0
        args:
        - proxy
        - --listen=0.0.0.0:8443
        - --tls-cert=/etc/kubecodec/tls/tls.crt
        - --tls-key=/etc/kubecodec/tls/tls.key
        - --upstream=https://kubernetes.default.svc
        - --upstream-ca=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt
        - --cache=pods,nodes
        - --memory-budget=1Gi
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
          requests: {cpu: 100m, memory: 2Gi}
          limits: {memory: 2Gi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: tls, mountPath: /etc/kubecodec/tls, readOnly: true}
      volumes:
      - name: tls
        secret: {secretName: kubecodec-cache}
---
apiVersion: v1
kind: Service
metadata:
  name: kubecodec-cache
  namespace: kube-system
spec:
  selector: {app.kubernetes.io/name: kubecodec-cache}
  ports:
  - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kubecodec-cache
  namespace: kube-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: kubecodec-cache}
