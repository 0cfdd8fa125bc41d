apiVersion: v1
kind: Pod
metadata:
  annotations:
    example.com/runbook: |
      Page <on-call> & wait.
      Then restart.
  creationTimestamp: "2026-12-25T12:09:11Z"
  finalizers:
  - example.com/drain
  generation: 1
  labels:
    app.kubernetes.io/name: ledger
    canary: "no"
    shard: "07"
  name: ledger
  namespace: goldens
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: false
    controller: true
    kind: ReplicaSet
    name: ledger-1
    uid: 0b7e6f2a-0000-4000-8000-000000000001
  resourceVersion: "235"
  uid: 1dfaacc1-826b-47ca-8319-b560a11a1ee3
spec:
  automountServiceAccountToken: false
  containers:
  - command:
    - sh
    - -c
    - test -f /ready && exec ledger --listen=:8080 2>&1
    env:
    - name: EMPTY
    - name: NODE
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: spec.nodeName
    image: registry.example.com/ledger:2.10
    imagePullPolicy: IfNotPresent
    livenessProbe:
      failureThreshold: 3
      periodSeconds: 10
      successThreshold: 1
      tcpSocket:
        port: 8080
      timeoutSeconds: 1
    name: ledger
    ports:
    - containerPort: 8080
      name: http
      protocol: TCP
    readinessProbe:
      failureThreshold: 3
      httpGet:
        path: /ready?a=1&b=2
        port: http
        scheme: HTTP
      periodSeconds: 10
      successThreshold: 1
      timeoutSeconds: 1
    resources:
      limits:
        cpu: "2"
        ephemeral-storage: 1G
      requests:
        cpu: 250m
        ephemeral-storage: 1G
        memory: 1536Mi
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext:
    runAsUser: 0
    supplementalGroups:
    - 0
    - 300
    - 70000
  terminationGracePeriodSeconds: 0
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - emptyDir: {}
    name: scratch
  - configMap:
      defaultMode: 420
      name: settings
      optional: false
    name: settings
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: null
    status: "True"
    type: Ready
  phase: Running
  qosClass: Burstable
  startTime: "2024-02-29T12:00:00Z"
