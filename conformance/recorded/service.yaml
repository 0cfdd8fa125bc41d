apiVersion: v1
kind: Service
metadata:
  creationTimestamp: "2026-12-25T11:58:53Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:clusterIP: {}
        f:internalTrafficPolicy: {}
        f:ports:
          .: {}
          k:{"port":53,"protocol":"UDP"}:
            .: {}
            f:name: {}
            f:port: {}
            f:protocol: {}
            f:targetPort: {}
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:name: {}
            f:port: {}
            f:protocol: {}
            f:targetPort: {}
        f:selector: {}
        f:sessionAffinity: {}
        f:type: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T11:58:53Z"
  name: gateway
  namespace: goldens
  resourceVersion: "220"
  uid: 3401f0e8-b7f6-4ee3-befa-199bc08a269d
spec:
  clusterIP: 127.96.0.80
  clusterIPs:
  - 127.96.0.80
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: http
    port: 80
    protocol: TCP
    targetPort: http
  - name: dns
    port: 53
    protocol: UDP
    targetPort: 5353
  selector:
    app: gateway
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
