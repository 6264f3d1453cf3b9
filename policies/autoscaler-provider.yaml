# No Policy at all: an old configuration that names a provider.
apiVersion: kubescheduler.config.k8s.io/v1alpha1
kind: KubeSchedulerConfiguration
algorithmSource:
  provider: ClusterAutoscalerProvider
clientConnection:
  kubeconfig: /etc/kubernetes/scheduler.conf
  qps: 100
healthzBindAddress: 0.0.0.0:10251
leaderElection:
  resourceLock: endpoints
