apiVersion: v1
code: 422
details:
  causes:
  - field: metadata.name
    message: 'Invalid value: "Not<Valid>": a lowercase RFC 1123 subdomain must consist
      of lower case alphanumeric characters, ''-'' or ''.'', and must start and end
      with an alphanumeric character (e.g. ''example.com'', regex used for validation
      is ''[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*'')'
    reason: FieldValueInvalid
  - field: data[a b]
    message: 'Invalid value: "a b": a valid config key must consist of alphanumeric
      characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or ''KEY_NAME'',  or
      ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
    reason: FieldValueInvalid
  kind: ConfigMap
  name: Not<Valid>
kind: Status
message: 'ConfigMap "Not<Valid>" is invalid: [metadata.name: Invalid value: "Not<Valid>":
  a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters,
  ''-'' or ''.'', and must start and end with an alphanumeric character (e.g. ''example.com'',
  regex used for validation is ''[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*''),
  data[a b]: Invalid value: "a b": a valid config key must consist of alphanumeric
  characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or ''KEY_NAME'',  or ''key-name'',
  regex used for validation is ''[-._a-zA-Z0-9]+'')]'
metadata: {}
reason: Invalid
status: Failure
