replicaCount: 1
image:
  repository: registry.example.com/shop
  tag: latest
  pullPolicy: IfNotPresent
env: []
podLabels: {}
