# Rows for the printer columns in columns.tsv. Dates are so far off that their ages never change.
apiVersion: goldens.example.com/v1
kind: Gauge
metadata:
  name: full
  labels: {app.kubernetes.io/name: gauge}
spec:
  value: 1234567.5
  when: "1000-01-01T00:00:00Z"
  text: "a<b> & \"é\""
  only: {key: {deep: [[1, 2], [], [3]]}}
  list: [10, 20, 30, 40, 50]
  "a b": spaced
  "*": star
  conditions:
  - {type: Synced, status: "False", count: 1, ratio: 0.5, up: false, tags: [x], peer: Other}
  - {type: Ready, status: "True", count: 2, ratio: 1.5, up: true, tags: [z, w], peer: Ready, note: null}
  - {type: "a)b=\"c\"", status: Unknown, count: 3, ratio: 2.5, up: true, tags: []}
---
apiVersion: goldens.example.com/v1
kind: Gauge
metadata: {name: mixed}
spec:
  value: {b: [1.0e-7, null, "<"], a: {}}
  when: "9999-01-01T00:00:00+01:00"
  text: ""
  only: {key: {}}
  list: [[], [1]]
  conditions: [{type: Ready, status: first, count: 2.5}, {type: 7, count: 2}, null]
---
apiVersion: goldens.example.com/v1
kind: Gauge
metadata: {name: nulls}
spec: {value: null, when: "", text: null, only: null, list: null, conditions: null}
---
apiVersion: goldens.example.com/v1
kind: Gauge
metadata: {name: scalars}
spec: {value: true, when: yesterday, text: 7, only: text, list: [], conditions: {type: Ready}}
---
apiVersion: goldens.example.com/v1
kind: Gauge
metadata: {name: text}
spec: {value: "5", when: 5, list: [null, true]}
---
apiVersion: goldens.example.com/v1
kind: Gauge
metadata: {name: integer}
spec: {value: 9007199254740993, when: "0001-01-01T00:00:00Z"}
---
apiVersion: goldens.example.com/v1
kind: Gauge
metadata: {name: negative}
spec: {value: -2.75, when: "1000-01-01T1:00:00,5-07:00"}
---
apiVersion: goldens.example.com/v1
kind: Gauge
metadata: {name: tiny}
spec: {value: 0.00001, when: "1000-01-01t00:00:00z"}
---
apiVersion: goldens.example.com/v1
kind: Gauge
metadata: {name: no-spec}
