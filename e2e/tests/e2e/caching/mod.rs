//! `kubecodec proxy --cache` in front of kube-apiserver, on the etcd that the variable `ETCD` names.
