# Built-in kinds, chosen for their field types: quantities, int-or-strings, bytes, micro-times,
# flattened structs, pointers to zero, and metadata that is nested in a spec.
apiVersion: v1
kind: Pod
metadata:
  name: ledger
  labels: {app.kubernetes.io/name: ledger, shard: "07", canary: "no"}
  annotations: {example.com/runbook: "Page <on-call> & wait.\nThen restart.\n"}
  finalizers: [example.com/drain]
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: ledger-1, uid: 0b7e6f2a-0000-4000-8000-000000000001, controller: true, blockOwnerDeletion: false}
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 0
  securityContext: {runAsUser: 0, supplementalGroups: [0, 300, 70000]}
  containers:
  - name: ledger
    image: registry.example.com/ledger:2.10
    command: [sh, -c, "test -f /ready && exec ledger --listen=:8080 2>&1"]
    env:
    - {name: EMPTY, value: ""}
    - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
    ports: [{name: http, containerPort: 8080}]
    resources: {requests: {cpu: "0.25", memory: 1536Mi}, limits: {cpu: "2", ephemeral-storage: 1e9}}
    readinessProbe: {httpGet: {port: http, path: "/ready?a=1&b=2"}}
    livenessProbe: {tcpSocket: {port: 8080}}
  volumes:
  - {name: scratch, emptyDir: {}}
  - {name: settings, configMap: {name: settings, optional: false}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway}
spec:
  replicas: 0
  strategy: {rollingUpdate: {maxSurge: 50%, maxUnavailable: 0}}
  selector: {matchExpressions: [{key: app, operator: In, values: [gateway, "on"]}]}
  template:
    metadata:
      labels: {app: gateway}
      # User data: it must outlive the omission of the object's own managedFields.
      managedFields: [{manager: nested, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}]
    spec:
      containers: [{name: gateway, image: "registry.example.com/gateway:1"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: journal}
spec:
  serviceName: journal
  selector: {matchLabels: {app: journal}}
  template:
    metadata: {labels: {app: journal}}
    spec:
      containers: [{name: journal, image: "registry.example.com/journal:3"}]
  volumeClaimTemplates:
  - metadata:
      name: data
      managedFields: [{manager: nested, operation: Update}]
    spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 10Gi}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: sweep}
spec:
  schedule: "*/5 * * * *"
  jobTemplate:
    spec:
      backoffLimit: 0
      podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [-1, 1, 137]}}]}
      template:
        spec:
          restartPolicy: Never
          containers: [{name: sweep, image: "registry.example.com/sweep:1"}]
---
apiVersion: v1
kind: Secret
metadata: {name: fake-keys, labels: {app: ledger}}
immutable: false
data: {empty: "", one: /w==, two: +/8=, three: AAEC, text: bm90IGEgcmVhbCBwYXNzd29yZA==}
---
apiVersion: v1
kind: Secret
metadata: {name: no-keys}
---
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  clusterIP: 127.96.0.80
  selector: {app: gateway}
  ports:
  - {name: http, port: 80, targetPort: http}
  - {name: dns, port: 53, targetPort: 5353, protocol: UDP}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec:
  holderIdentity: ""
  leaseTransitions: 0
  acquireTime: "2024-02-29T23:59:59.000001Z"
  renewTime: "1969-12-31T23:59:59.500000Z"
