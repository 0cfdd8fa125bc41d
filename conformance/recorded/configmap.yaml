apiVersion: v1
binaryData:
  blob: AP8QgA==
data:
  key0: pod k:v scheduler  scheduler pod scheduler x=1 Node scheduler  pod 0.5
  key5: '%日本語"*'
  key10: "it's über a x=1 0.5 k:v: Node: 0.5  0.5\U0001F980pod  k:v a\fk:v x=1 a:
    pod: x=1: 日本語 a "
  key15: 'k:v x=1 0.5 pod über x=1 it''s  über  scheduler scheduler Node k:v x=1  pod  日本語
    über it''s 日本語 a k:v  Node a  it''s Node 日本語 a  über  日本語  I x=1 '
  key20: "日本語 #a it's  a it's\n Node: k:v: scheduler: a\n k:v  a scheduler k:v\n\nk:v\n
    x=1 it's 日本語 #über #日本語: pod: Node\nüber  0.5 #0.5 #k:v #a\n\nscheduler 日本語 I\n日本語:
    a\n日本語\n "
  key25: "über  x=1 it's\n Node\n Node\n it's k:v pod k:v: 0.5\n\n0.5 Node über  0.5
    pod pod #Node\nNode\n pod über\n x=1 #k:v #I  x=1 I: 日本語: x=1 über: über\na 0.5:
    scheduler "
  key30: '0.5 , Node: I,0.5: Node Node a=I it''s a it''s / it''s  x=1: it''s -  I  I  0.5  a
    über,über: = a'
  key35: "\f*"
  key40: 'über scheduler  x=1: über: Node  über  日本語 x=1 Node: über ~ scheduler über
    0.5 日本語 ]: =  it''s I'
  key45: Node
  key50: 日本語 x=1 日本語 I  über  日本語 a I pod it's 0.5 pod Node  pod 日本語  scheduler it's  I
  key55: '日本語  0.5 `  über Node: k:v > 0.5: scheduler  Node \ x=1 scheduler 日本語  über  it''s:
    Node k:v}über>0.5  x=1 scheduler I 0.5  über x=1 x=1 日本語 it''s: 0.5 scheduler=x=1:
    x=1'
  key60: "über #日本語: 0.5 Node Node: I\n k:v\n\na\n über: x=1 x=1 I\nI: Node  I  k:v:
    Node: "
  key65: |-
    k:v I x=1  scheduler #I 0.5 it's
    日本語 über Node it's #I I
     x=1 I I
    a  Node #0.5
  key70: "Node\npod: a it's x=1 Node\nk:v: I\n über\n scheduler\n 日本語\n\npod x=1\n
    scheduler\n a über Node k:v "
  key75: '日本語  pod scheduler  k:v über a über I Node 0.5 it''s  日本語 k:v 日本語 日本語 über '
  key80: I,x=1
  key85: 'pod über a a: it''s 0.5 x=1  日本語 a a k:v it''s '
  key90: "k:v 日本語 a  über it's I  \0: k:v 0.5 0.5  0.5 \f  Node it's 日本語 日本語 x=1 \U0001F980
    a\uFEFFk:v\uFEFFpod: 0.5 a pod: pod: a Node 0.5  日本語: pod  Node"
  key95: k:v`/Node
  key100: über
  key105: I 日本語  scheduler I  日本語 pod it's a pod  pod  über I  scheduler I a
  key110: k:v
  key115: pod  Node a  k:v pod  0.5 k:v 日本語 日本語 über  k:v x=1
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T12:09:14Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        .: {}
        f:blob: {}
      f:data:
        .: {}
        f:key0: {}
        f:key5: {}
        f:key10: {}
        f:key15: {}
        f:key20: {}
        f:key25: {}
        f:key30: {}
        f:key35: {}
        f:key40: {}
        f:key45: {}
        f:key50: {}
        f:key55: {}
        f:key60: {}
        f:key65: {}
        f:key70: {}
        f:key75: {}
        f:key80: {}
        f:key85: {}
        f:key90: {}
        f:key95: {}
        f:key100: {}
        f:key105: {}
        f:key110: {}
        f:key115: {}
    manager: recorder
    operation: Update
    time: "2026-12-25T12:09:14Z"
  name: settings
  namespace: goldens
  resourceVersion: "241"
  uid: d0e9de3e-6c09-489d-8d3f-413f5e5c510d
