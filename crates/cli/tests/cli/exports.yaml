  apiVersion: batch/v1
  kind: Job
  metadata:
    name: sweep
#-  labels: {controller-uid: u1, batch.kubernetes.io/job-name: sweep}
  spec:
#-  selector: {matchLabels: {batch.kubernetes.io/controller-uid: u1}}
    template:
      metadata:
        labels:
          team: yard
#-        batch.kubernetes.io/controller-uid: u1
#-        job-name: sweep
---
  apiVersion: batch/v1
  kind: Job
  spec: {manualSelector: true, selector: {matchLabels: {job-name: mine}}}
---
  apiVersion: v1
  kind: Pod
  metadata:
    name: scheduled
#-  uid: u2
  spec:
    priorityClassName: high
#-  priority: 7
#-  preemptionPolicy: Never
#-  nodeName: old-node
#-  ephemeralContainers: [{name: debugger}]
    topologySpreadConstraints:
      - matchLabelKeys: [hash]
        labelSelector:
          matchExpressions:
            - {key: app, operator: Exists}
#-          - {key: hash, operator: In, values: [abc]}
---
  apiVersion: v1
  kind: Pod
  metadata:
    name: pinned
#-  uid: u3
#-  managedFields: [{fieldsV1: {"f:spec": {"f:nodeName": {}}}}]
  spec: {nodeName: chosen}
---
  apiVersion: v1
  kind: Secret
  type: kubernetes.io/service-account-token
  metadata:
    annotations:
      kubernetes.io/service-account.name: robot
#-    kubernetes.io/service-account.uid: u4
#-data: {ca.crt: YQ==, namespace: YQ==, token: YQ==}
---
  apiVersion: v1
  kind: List
  items:
    - apiVersion: v1
      kind: PersistentVolume
      metadata:
        name: paired
#-      annotations: {pv.kubernetes.io/bound-by-controller: "yes"}
      spec:
        storageClassName: slow
#-      claimRef: {name: logs, namespace: old, uid: u5}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: logs
#-      annotations: {pv.kubernetes.io/bind-completed: "yes", pv.kubernetes.io/bound-by-controller: "yes"}
      spec: {volumeName: paired}
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: alone}
      spec:
        claimRef:
          name: absent
          namespace: old
#-        uid: u6
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: alone
#-      annotations: {pv.kubernetes.io/bound-by-controller: "yes", volume.kubernetes.io/selected-node: old-node}
      spec:
        storageClassName: slow
#-      volumeName: absent
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: provisioned}
      spec:
        claimRef:
          name: data
          namespace: old
#-        uid: u7
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: provisioned}}
