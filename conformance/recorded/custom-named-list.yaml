apiVersion: goldens.example.com/v1
guests:
- metadata:
    managedFields:
    - manager: guest
kind: GuestList
metadata:
  creationTimestamp: "2026-12-25T12:09:13Z"
  generation: 1
  managedFields:
  - apiVersion: goldens.example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:guests: {}
      f:object:
        .: {}
        f:metadata:
          .: {}
          f:managedFields: {}
          f:name: {}
      f:type: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-25T12:09:13Z"
  name: not-a-list
  namespace: goldens
  resourceVersion: "225"
  uid: 25686e8c-8260-4648-8a64-f2306c000ef3
object:
  metadata:
    managedFields:
    - manager: event
    name: event
type: ADDED
