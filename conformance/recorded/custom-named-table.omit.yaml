apiVersion: goldens.example.com/v1
columnDefinitions:
- name: Legs
  type: integer
kind: Table
metadata:
  creationTimestamp: "2026-12-25T11:58:54Z"
  generation: 1
  name: not-a-table
  namespace: goldens
  resourceVersion: "224"
  uid: 2c3b5786-ad86-45e9-9211-d1614a04c389
rows:
- cells:
  - 4
  object:
    metadata:
      managedFields:
      - manager: row
      name: row
