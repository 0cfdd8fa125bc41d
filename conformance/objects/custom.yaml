# Each managedFields here is a decoy: user data that only looks like the server's bookkeeping.
apiVersion: goldens.example.com/v1
kind: Bag
metadata:
  name: decoys
  labels: {managedFields: label, set: listed}
  annotations: {managedFields: '"managedFields":[{"manager":"text"}],', trailing: 'ends in a backslash \'}
managedFields: [{manager: root}]
aardvark: {kind: Decoy, apiVersion: v0, metadata: {name: early, managedFields: [{manager: before}]}}
spec:
  metadata: {managedFields: [{manager: after}]}
  items: [{metadata: {managedFields: []}}]
  text: "metadata:\n  managedFields:\n  - manager: block\n"
---
apiVersion: goldens.example.com/v1
kind: Bag
metadata:
  name: bare
  labels: {set: listed}
---
apiVersion: goldens.example.com/v1
kind: Table
metadata: {name: not-a-table}
columnDefinitions: [{name: Legs, type: integer}]
rows: [{cells: [4], object: {metadata: {name: row, managedFields: [{manager: row}]}}}]
---
apiVersion: goldens.example.com/v1
kind: GuestList
metadata: {name: not-a-list}
type: ADDED
object: {metadata: {name: event, managedFields: [{manager: event}]}}
guests: [{metadata: {managedFields: [{manager: guest}]}}]
