apiVersion: goldens.example.com/v1
columnDefinitions:
- name: Legs
  type: integer
kind: Table
metadata:
  creationTimestamp: "2026-12-25T12:09:13Z"
  generation: 1
  managedFields:
  - apiVersion: goldens.example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:columnDefinitions: {}
      f:rows: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T12:09:13Z"
  name: not-a-table
  namespace: goldens
  resourceVersion: "224"
  uid: 41f58a34-d9bc-46b3-9845-995a326378e7
rows:
- cells:
  - 4
  object:
    metadata:
      managedFields:
      - manager: row
      name: row
