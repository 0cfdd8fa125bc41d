apiVersion: apps/v1
kind: StatefulSet
metadata:
  creationTimestamp: "2026-12-25T12:09:11Z"
  generation: 1
  name: journal
  namespace: goldens
  resourceVersion: "215"
  uid: bbc0393b-d522-43fb-8ce0-51842550f274
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: journal
  serviceName: journal
  template:
    metadata:
      labels:
        app: journal
    spec:
      containers:
      - image: registry.example.com/journal:3
        imagePullPolicy: IfNotPresent
        name: journal
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
  volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      managedFields:
      - manager: nested
        operation: Update
      name: data
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 10Gi
      storageClassName: ""
      volumeMode: Filesystem
    status:
      phase: Pending
status:
  availableReplicas: 0
  replicas: 0
