apiVersion: goldens.example.com/v1
items:
- apiVersion: goldens.example.com/v1
  kind: Bag
  metadata:
    creationTimestamp: "2026-12-25T11:58:54Z"
    generation: 1
    labels:
      set: listed
    name: bare
    namespace: goldens
    resourceVersion: "223"
    uid: 0beaaaf4-1a51-41a5-b039-2cb500882fea
- aardvark:
    apiVersion: v0
    kind: Decoy
    metadata:
      managedFields:
      - manager: before
      name: early
  apiVersion: goldens.example.com/v1
  kind: Bag
  managedFields:
  - manager: root
  metadata:
    annotations:
      managedFields: '"managedFields":[{"manager":"text"}],'
      trailing: ends in a backslash \
    creationTimestamp: "2026-12-25T11:58:54Z"
    generation: 1
    labels:
      managedFields: label
      set: listed
    name: decoys
    namespace: goldens
    resourceVersion: "222"
    uid: ef6d8988-e3f5-4dba-ad61-9c297c337831
  spec:
    items:
    - metadata:
        managedFields: []
    metadata:
      managedFields:
      - manager: after
    text: |
      metadata:
        managedFields:
        - manager: block
kind: BagList
metadata:
  continue: ""
  resourceVersion: "241"
