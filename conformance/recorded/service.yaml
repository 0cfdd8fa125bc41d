apiVersion: v1
kind: Service
metadata:
  creationTimestamp: "2026-12-25T12:09:11Z"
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
    time: "2026-12-25T12:09:11Z"
  name: gateway
  namespace: goldens
  resourceVersion: "220"
  uid: 2caa2380-5ec9-4852-a6a3-798e59c7d464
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
