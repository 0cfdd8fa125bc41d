apiVersion: goldens.example.com/v1
guests:
- metadata:
    managedFields:
    - manager: guest
kind: GuestList
metadata:
  creationTimestamp: "2026-12-25T11:58:54Z"
  generation: 1
  name: not-a-list
  namespace: goldens
  resourceVersion: "225"
  uid: f2a63da4-ef44-4b62-8557-0f23f5792abf
object:
  metadata:
    managedFields:
    - manager: event
    name: event
type: ADDED
