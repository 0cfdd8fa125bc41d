apiVersion: v1
code: 404
details:
  group: apps
  kind: deployments
  name: absent
kind: Status
message: deployments.apps "absent" not found
metadata: {}
reason: NotFound
status: Failure
