apiVersion: goldens.example.com/v1
kind: Bag
metadata:
  creationTimestamp: "2026-12-25T12:09:13Z"
  generation: 1
  name: strings
  namespace: goldens
  resourceVersion: "236"
  uid: 39b98e4b-4a2e-435c-9ab3-c1b355a73c5d
spec:
  edges:
  - ""
  - ' '
  - |2+

  - |2+


  - |
    a
  - |+
    a

  - |2-
     a
    b
  - |2-

    a
  - "a \nb"
  - "a\nb "
  - "2031-04-05 06:07:08"
  generated:
  - |-
    x=1 #I über k:v a  Node: it's #日本語 #x=1  it's  0.5 scheduler #0.5 x=1
     x=1 k:v

    über a
    I: it's
  - '0.5 Node]k:v  über: I: Node: 0.5<Node  a scheduler 0.5 x=1 k:v a  [ scheduler
    Node I über  日本語 0.5 x=1  0.5  k:v: I k:v 0.5 日本語 über  a k:v  Node it''s 日本語'
  - |-
    日本語  scheduler k:v #a
     it's über

    it's

    a
    0.5 I  k:v  scheduler: 日本語
     Node

    scheduler

    pod it's
     pod: Node #I
  - "x=1\r\n"
  - "pod 日本語  日本語 \0 scheduler scheduler: it's I  it's über Node  日本語 0.5 scheduler
    \ it's 0.5 it's: a I  x=1  it's  \r\n über: "
  - "日本語 über\n\nNode\n k:v #Node\n\na  Node  Node\n a  I\nscheduler\n über scheduler:
    it's\n\nk:v  日本語\n it's #x=1 "
  - '0.5 0.5 pod  I Node  pod x=1 scheduler  über über  I it''s 0.5 '
  - '0.5  a Node pod über: über  I: 日本語 a  0.5 日本語  über Node über: k:v scheduler '
  - "日本語 I: it's: über\tNode x=1: k:v  I über: 0.5 0.5: I 日本語  über k:v  I\f日本語 x=1
    a  pod pod 日本語 k:v \uFEFF: it's\\u0041über x=1 I: k:v Node: I a  0.5 0.5"
  - "x=1  日本語  k:v \U0001F980 über über it's  a  Node: \\u0041  a k:v Node  Node  Node I:
    0.5  k:v pod  a: it's scheduler x=1 日本語 pod  I a scheduler  über a k:v: pod Node
    über"
  - |-
    it's: k:v 0.5: scheduler x=1 k:v

    Node 0.5

    0.5 #pod scheduler
    it's

    0.5 it's #0.5 über
     I  I
    I Node  Node: über  Node  x=1  日本語
  - I
  - it's x=1 0.5 Node scheduler  über  Node  x=1  0.5 k:v I  k:v  über
  - it's  日本語 über  0.5  über  scheduler x=1 über 日本語 x=1 k:v  pod scheduler  pod
    über I a über über I k:v a 0.5 a scheduler  x=1 k:v Node
  - '=: über I pod a a 0.5 I: 0.5''I  x=1 Node'
  - |-
    pod: Node
    日本語  日本語: scheduler a  x=1
     日本語
     über pod
     k:v it's Node
     k:v

    日本語 über #it's
  - 'über scheduler  it''s pod  k:v über a 0.5 Node it''s Node it''s  x=1 pod a 日本語
    Node x=1 x=1 x=1  Node it''s 0.5 it''s  '
  - x=1 0.5 it's pod a 0.5 über a  it's 日本語 scheduler x=1 I
  - \x=1"x=1
  - '日本語 a: 日本語 I: k:v 0.5: über,über  it''s  k:v`0.5 x=1: k:v: " Node Node: it''s:
    x=1: k:v: \: * k:v: it''s a x=1 Node: über it''s it''s 日本語  k:v a.'
  - 0.5`
  - " \n"
  - "\0\e}\U0001F980"
  - "\e日本語k:v"
  - 'scheduler Node~% k:v  x=1  0.5  Node 0.5 scheduler über über I }: scheduler/Node:
    über  über 日本語 { 0.5 I'
  - 'it''s: k:v  a scheduler Node  über über: / Node,% Node}scheduler a: scheduler:
    Node:\: it''s 0.5<I: scheduler 0.5: scheduler'
  - 'pod x=1 k:v it''s k:v scheduler k:v k:v  scheduler  k:v 日本語  über  über 0.5 Node  x=1
    日本語 x=1 k:v I 日本語  x=1  I  x=1 x=1 pod  Node  it''s scheduler pod  a a '
  - '&'
  - "a I: x=1 #日本語: k:v 日本語 it's\n\nI 0.5 Node 0.5 Node k:v k:v\n\nk:v #it's #scheduler "
  - '``'
  - "x=1 scheduler a \t x=1 it's\0it's: x=1 0.5 日本語\b  Node \f: a  scheduler: scheduler "
  - 'scheduler a scheduler@Node Node: scheduler it''s a: k:v: über|x=1 '
  - '''0.5'
  - |-
    it's

    it's
    x=1 #x=1 #x=1

    k:v über
     Node k:v pod  Node

    a
     x=1
  - "日本語 x=1\r\nI  it's scheduler: scheduler 日本語 it's pod 日本語\f日本語  x=1: über\t\f
    k:v 0.5: x=1  pod Node"
  - 日本語x=1{*
  - |-
    a

    Node: x=1
    x=1 x=1 k:v: x=1
     a

    k:v #0.5

    Node scheduler I #scheduler pod

    it's
    0.5
    scheduler

    Node
     scheduler #x=1 Node
    über 0.5: x=1 日本語

    Node #scheduler
    scheduler: a
  - 'k:v~  '
  - "0.5  a: I über\f\e\b日本語 \b I Node: Node über k:v über\r\nI  a"
  - 'scheduler: 日本語  über: a x=1 日本語  0.5: scheduler  it''s: k:v: pod  a / a: scheduler/über  k:v '
  - '%'
  - 'über''I:'
  - '0.5 pod x=1  a über: a 0.5"Node k:v  ? 日本語'
  - it'sNode
  - |-
    I

    Node

    it's  0.5  a

    0.5 x=1
    a  0.5

    Node

    I  it's
     scheduler #x=1 a #it's  Node #k:v I Node #a: über a a k:v I
     x=1  Node
    0.5
    k:v #a Node 日本語
  - "a a k:v: a \\u0041  x=1 a scheduler x=1 \\u0041  über\tpod: I über  Node\e日本語
    日本語\uFEFF0.5 a über  I\U0001F980\b it's 日本語: über: Node\eüber k:v"
  - |+
    pod
    0.5
     0.5

    scheduler
    über
    a

    日本語: 0.5: a: Node über
    0.5 x=1  0.5

  - " \n,?"
  - ~=%
  - ', '
  - "Node  a I\nüber x=1 Node scheduler  I #0.5 #Node\na Node Node\n 日本語\n\nx=1 #日本語 "
  - "日本語\nNode #0.5 #pod: k:v  Node\n\na\n\n日本語 0.5\n Node: x=1\n\na: "
  - '}'
  - "\U0001F980"
  - |-
    it's scheduler 日本語 a
     Node  I  über  it's
    it's x=1
    日本語
     über 日本語: über #a 0.5
     x=1 über 日本語
  - '" *"'
  - 'a  über  k:v!it''s: it''s  x=1*, it''s scheduler:it''s über k:v scheduler: k:v
    日本語: x=1 a-x=1: '
  - 'über  '
  - "\füber*"
  - \
  - 'a  pod über it''s Node  Node a I  scheduler 日本語 it''s k:v scheduler k:v über
    über  pod I k:v 0.5 I  x=1 日本語 Node '
  - 'x=1 über 0.5  日本語  #&pod Node k:v`I pod  Node~pod =  pod: k:v it''s'
  - "k:v it's k:v  über 日本語 日本語 日本語 I k:v: 0.5 a k:v it's a  Node: über  \e: 0.5 0.5
    it's  "
  - a\u0041über日本語
  - "日本語\n Node  it's\n\nüber\nit's\n 0.5\n 0.5: k:v  über\n\npod scheduler it's pod
    #it's #scheduler k:v k:v Node x=1 #k:v pod Node I: I Node 0.5  "
  - '!0.50.5<'
  - '  }  /'
  - '0.5 it''s pod I  pod it''s pod I  日本語 I x=1 x=1 Node 日本語 0.5 über x=1 pod  a
    x=1  x=1 日本語 a a x=1 it''s x=1  it''s pod  k:v Node it''s '
  - "\eit's"
  - ' k:v<'
  - Node über x=1  über k:v 0.5  0.5 scheduler  Node x=1 pod 日本語  I pod it's pod 日本語
    it's k:v scheduler a a k:v  日本語 scheduler  x=1 x=1  it's 日本語 a über  I Node
  - "`<\uFEFF"
  - '{'
  - 'k:v: 日本語 I über  0.5  a a  ~ pod  pod '
  - "über  0.5: \U0001F980 Node: it's Node scheduler \f a: über  a scheduler: a it's
    \ über  pod: I  pod "
  - |-
    scheduler 日本語 Node #k:v #I: x=1 it's
     pod  Node a x=1
    I Node pod x=1 scheduler
     I: über  k:v 0.5
    x=1
     日本語
    it's a #Node 0.5
  - pod|@
  - "x=1 it's \b: scheduler k:v\eüber  k:v: x=1  scheduler Node  日本語 scheduler"
  - "0.5 it's 0.5 über I #it's\nx=1 #k:v\nx=1\n\npod k:v  scheduler scheduler\n\nI "
  - '>'
  - |-
    日本語 pod: 日本語

    über
    Node: 日本語
    über  scheduler scheduler: Node scheduler

    x=1  a it's
     scheduler Node
    x=1 日本語 #Node
     scheduler  a I it's
    k:v it's #
  - '<- '
  - "k:vk:v\t0.5"
  - '#, '
  - '''<'
  - "0.5\ea\\u0041Node: a  I: scheduler\r\nk:v über\eI über 日本語: x=1 \b 日本語: I  \0:
    a: \f Node  x=1: "
  - "it's 0.5  I  it's: scheduler  pod scheduler  x=1 \U0001F980 0.5:  : it's a Node
    0.5 \b über  it's 日本語 pod: a"
  - "\b"
  - k:v  pod I k:v it's k:v a Node I  x=1 0.5  scheduler 日本語
  - '# pod  a  * I a über : x=1: 0.5 Node x=1 日本語 #  Node: 0.5 0.5: k:v`Node: scheduler
    k:v scheduler x=1  日本語 x=1 I über ,  日本語 日本語 x=1  k:v  a: scheduler'
  lookalikes:
  - "~"
  - "null"
  - "Null"
  - "NULL"
  - nULL
  - "y"
  - "Y"
  - "n"
  - "N"
  - "yes"
  - "Yes"
  - yEs
  - "NO"
  - "on"
  - "On"
  - "OFF"
  - "true"
  - "True"
  - "TRUE"
  - tRue
  - "false"
  - "0"
  - "-0"
  - "+7"
  - "007"
  - "08"
  - "0x2A"
  - "0X2a"
  - 0xG
  - "0o17"
  - 0o8
  - "0b101"
  - "-0b1"
  - 0b2
  - "1_0"
  - _1
  - "1__"
  - "3."
  - ".25"
  - "-.5"
  - "+.5e3"
  - "1e3"
  - "1E+3"
  - 1e
  - 6e400
  - 1.2.3
  - ".inf"
  - "-.Inf"
  - "+.INF"
  - ".nan"
  - ".NAN"
  - .Nan
  - inf
  - NaN
  - "12:34"
  - "1:2:3.5"
  - 12:60
  - "2031-04-05"
  - "2031-4-5"
  - 2031-13-05
  - "2031-04-05T06:07:08Z"
  - "2031-04-05t06:07:08.9+01:00"
  - "9223372036854775808"
  - "18446744073709551616"
  - 250m
  - 4Gi
  - =
  - '-'
  - --
  - '---'
  - '---x'
  - '...'
  - '?'
  - ?x
  - :x
  - 'x:'
