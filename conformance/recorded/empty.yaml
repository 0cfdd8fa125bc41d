apiVersion: apps/v1
items: []
kind: DaemonSetList
metadata:
  resourceVersion: "242"
