apiVersion: goldens.example.com/v1
items: []
kind: BagList
metadata:
  continue: ""
  resourceVersion: "242"
