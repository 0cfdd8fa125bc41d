apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: knobs.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: knobs, kind: Knob}
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              replicas: {type: integer}
              count: {type: integer, format: int32, minimum: 1, maximum: 9, multipleOf: 3}
              ratio: {type: number, maximum: 1.5, exclusiveMaximum: true}
              word: {type: string, minLength: 2, maxLength: 4, pattern: "^[a-z]+$"}
              day: {type: string, format: date}
              color: {type: string, enum: [red, blue]}
              level: {type: integer, enum: [1, 2]}
              port: {x-kubernetes-int-or-string: true}
              tags: {type: array, minItems: 1, maxItems: 2, x-kubernetes-list-type: set, items: {type: string}}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [id]
                items: {type: object, required: [id], properties: {id: {type: string}, size: {type: integer}}}
              notes:
                type: object
                minProperties: 1
                maxProperties: 1
                additionalProperties: {type: string, maxLength: 1}
              either:
                type: object
                properties: {a: {type: string}, b: {type: string}}
                oneOf: [{required: [a]}, {required: [b]}]
              any: {type: string, anyOf: [{format: ipv4}, {format: ipv6}]}
              all: {type: string, allOf: [{minLength: 2}], not: {enum: [x]}}
              inner:
                type: object
                x-kubernetes-embedded-resource: true
                x-kubernetes-preserve-unknown-fields: true
          status:
            type: object
            properties:
              replicas: {type: integer}
              phase: {type: string, enum: [Up]}
