apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.storage.example.com
spec:
  group: storage.example.com
  scope: Namespaced
  names:
    kind: Backup
    plural: backups
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: Copies the volumes of a release on a schedule.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [release, schedule]
              properties:
                release:
                  description: The Helm release whose volumes are copied.
                  type: string
                schedule:
                  description: When, as a cron expression.
                  type: string
                keepLast:
                  type: integer
                  default: 7
                targets:
                  type: array
                  items:
                    type: object
                    required: [url]
                    properties:
                      url:
                        type: string
                        format: uri
                      encrypt:
                        type: boolean
            status:
              type: object
              properties:
                lastRun:
                  type: string
                  format: date-time
