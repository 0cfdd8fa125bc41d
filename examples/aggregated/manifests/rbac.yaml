# The server's identity, and what it may ask of kube-apiserver.
apiVersion: v1
kind: Namespace
metadata: {name: workshop}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gadgets, namespace: workshop}
---
# Read the aggregator's CA, allowed names and header names.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: workshop-gadgets, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
- {kind: ServiceAccount, name: gadgets, namespace: workshop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: workshop-gadgets}
rules:
# Ask whose a token is, and whether a user may do something.
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
# Know which namespaces there are, and their labels.
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
# Follow the cluster's webhooks and policies. A policy with params needs the same rights on their kind.
- apiGroups: [admissionregistration.k8s.io]
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  - mutatingadmissionpolicies
  - mutatingadmissionpolicybindings
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: workshop-gadgets}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: workshop-gadgets}
subjects:
- {kind: ServiceAccount, name: gadgets, namespace: workshop}
