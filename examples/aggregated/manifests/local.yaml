# For a server that runs on the same machine as kube-apiserver.
apiVersion: v1
kind: Service
metadata: {name: gadgets, namespace: workshop}
spec: {type: ExternalName, externalName: localhost}
