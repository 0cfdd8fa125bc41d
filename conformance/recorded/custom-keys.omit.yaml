apiVersion: goldens.example.com/v1
kind: Bag
metadata:
  creationTimestamp: "2026-12-25T12:09:13Z"
  generation: 1
  name: keys
  namespace: goldens
  resourceVersion: "237"
  uid: a346805f-496c-4488-a84d-283639b81f7b
spec:
  lone:
  - "~":
    - 'x=1 日本語 0.5 über scheduler k:v  pod k:v!日本語  pod  Node über  '
    - .pod
  - "NULL": true
  - "Y": Node 0.5 pod über it's 0.5 scheduler  it's pod Node 0.5
  - "yes": '日本語  a über 0.5  I 0.5 / scheduler Node  x=1 a  pod Node 日本語  x=1: x=1
      I a  日本語  k:v <: 0.5  0.5 scheduler: '
  - "NO":
    - "Node 0.5  0.5: \t: pod pod: über a: it's pod x=1  scheduler\epod  日本語 I a  0.5
      über: pod Node\füber \e über  it's  I  Node  scheduler: "
    - scheduler k:v pod Node I  a  scheduler  0.5 0.5 it's k:v it's scheduler I a
    - =#/#
  - "OFF":
      Z1: {}
  - "TRUE":
    - []
  - "0": 8.218549973000003e+246
  - "007":
      .-100: null
      A1: null
      Ω2: 715279303499
  - "0X2a": -429697018
  - 0o8:
      Aé02: '日本語 Node 日本語 pod  k:v k:v k:v pod: k:v: 0.5  # it''s k:v: 0.5  0.5: pod
        über x=1 über scheduler it''s<0.5 0.5  pod  scheduler 0.5 pod<a a `: '
      a/: 日本語]
  - 0b2:
    - |2-


        :-
    - "?I\0"
  - "1__": null
  - "-.5":
      ".10": 2.25
      Ω9: 9.14333546875e+06
  - "1E+3": 12308.19677734375
  - 1.2.3: -418
  - "+.INF":
    - "\t x=1  über: 0.5: 0.5: \t: Node  pod x=1 x=1 0.5 über\uFEFFpod  I a I\bNode
      \ 0.5  \b: a 日本語 scheduler a 0.5 0.5  x=1 it's"
    - null
    - null
  - .Nan:
      .Z: "x=1 k:v x=1: 0.5: it's  k:v  \\u0041 \f\tx=1  x=1 scheduler  I: 日本語 \uFEFF
        x=1 a x=1: 0.5 a scheduler\eüber: k:v k:v: I \r\n 日本語\0a\U0001F980"
      b>: 'scheduler 0.5  I I  scheduler x=1 über  x=1 scheduler über über  0.5  pod
        日本語 Node a k:v a a x=1 scheduler I '
  - "12:34": true
  - "2031-04-05":
    - 5.6668356750000015e+246
  - "2031-04-05T06:07:08Z":
    - '日本語 pod: k:v%a scheduler Node a scheduler: Node it''s a I Node*it''s it''s
      Node: über I Node 日本語 I Node  pod  I'
    - 'pod  it''s 日本語: a I über pod  < 日本語  0.5 pod ?  a  k:v Node  '
    - "I\b:"
  - "18446744073709551616":
    - []
    - null
    - schedulerI}
  - =:
      /1: -169951
  - '---':
      ~ 2: 'k:v  k:v  a Node 日本語 I  a k:v  über  a 日本語  scheduler a 日本語 I  0.5 it''s  日本語  a  pod
        a '
      a/: Node a  I über k:v Node I  scheduler 0.5 I I x=1  I 日本語 Node k:v k:v  0.5
        I x=1 日本語 Node k:v k:v  scheduler a k:v it's scheduler I pod x=1 Node  k:v
        x=1
      éé2: {}
  - '?':
      '  02': -24810995758114
      '" 100': ']<it''s日本語'
      .A: |-
        0.5  k:v über 0.5 0.5
        I I I pod
        über über x=1 a

        über  scheduler  Node: über: it's: it's
         a

        k:v  a: scheduler scheduler

        x=1
  - 'x:':
      '"10': über I k:v x=1 日本語 0.5  pod  über scheduler Node Node  I  it's Node  0.5  scheduler
        pod  日本語 pod  0.5 x=1  日本語  scheduler über
  - "": -29030.068002499997
  - kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk:
    - 3.000000000000001e+228
    - ' { -'
  - ? kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk
    : - '!a'
      - 1.2877584300000002e+173
      - 'Node scheduler  a pod x=1 I  I  x=1 x=1  Node pod 0.5 '
  - ? ééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééé
    : -b9: true
      ".02": []
      Ω"9: 'x=1  a a I k:v scheduler x=1 日本語 it''s 0.5 0.5 日本語 a Node  k:v x=1 日本語
        I x=1 Node  a a 0.5 scheduler it''s  '
  - ':':
    - 4.890000000000001e+194
    - -1.5000000000000002e-09
    - 'x=1''x=1,it''s: 日本語 pod pod:I: Node: it''s 日本語 x=1 a: über a scheduler  I  it''s
      it''s: 0.5: über '
  - '日本語 it''s Node it''s: it''s  I  über über Node 0.5 I: it''s: a  it''s  日本語': 0.017578125
  - x=1:
    - 'a a 日本語 0.5: .  über 0.5 it''s]日本語 a  /: pod k:v'
    - {}
  - ? |2-

      #日本語
    : ~ 1: -0.0005968444933571428
      aA9: true
      Ω1: 2617807829
  - 'pod . 日本語 Node  über:scheduler: über scheduler: über scheduler pod I: x=1  über: 0.5 日本語{':
    - '>'
    - 'a%I pod!0.5 0.5 日本語 x=1: a scheduler , I scheduler I{it''s'
    - I  Node I it's pod x=1  日本語 k:v über pod a  scheduler über pod 0.5
  - ? 'it''s 日本語 0.5  Node } 0.5: pod scheduler 日本語 x=1 a: über  Node{@ pod  0.5 pod:
      x=1: 0.5  日本語"scheduler ~ k:v pod: scheduler it''s ~,über scheduler  Node'
    : - |-
        pod x=1  a
        日本語  a über k:v

        a  日本語 k:v  I
        a: I k:v 日本語
        I x=1 über 0.5 #日本語 pod scheduler
        pod
  - k:v\:
    - '` I  über: 日本語 I: über x=1 `: 0.5  日本語 0.5 x=1 a Node über  x=1 a pod 日本語 k:v:
      über a: I scheduler 0.5-pod  0.5 日本語  .: 日本語?über 日本語  k:v a'
    - 1.4027704140625e+06
    - "\\0.5\f"
  - '}:': '%'
  - '&'']': 11
  - "\t}":
    - "\b"
    - ', '
    - \\
  - ? 'a it''s: it''s  it''s it''s it''s: pod: k:v k:v  * über it''s *: scheduler:
      I[it''s  日本語 日本語  it''s  a a 日本語 a > I a Node Node 0.5: x=1 it''s scheduler:
      -  日本語 I'
    : ..: {}
      /: scheduler
      éé100: "日本語  I  I scheduler  a über über it's I I  a Node\r\nscheduler über
        \ x=1  Node  I: \f  k:v  a scheduler 0.5 日本語 über: \U0001F980 I  pod  "
  - 'scheduler  k:v  k:v}x=1 it''s Node 日本語"pod  über  I  x=1 pod  & I k:v  scheduler: x=1 pod  über  I  0.5 a  | I  it''s [': " \n%"
  - "I    I\tx=1 scheduler \f scheduler it's: über scheduler: \b 0.5 日本語 it's  it's: Node 0.5  0.5 日本語 a  Node pod a": 5.2669999999999996e+60
  - ? |2+


    : - "a #Node\n pod\n\nNode pod\n I\n\n日本語\n\na it's x=1\n scheduler  über\nk:v\n\nk:v\n\n日本語
        \ 0.5 pod\n\nit's a I #a  0.5  scheduler x=1 "
      - |-
        Node  scheduler

        Node  a  x=1

        scheduler

        a pod I  scheduler
        k:v: x=1  Node pod
        k:v I: 日本語
         pod x=1 Node scheduler: Node it's

        I
         I  日本語 0.5
        日本語
         pod k:v
  - k:v: {}
  - ? 'it''s scheduler it''s 日本語 über Node it''s  I Node 日本語 k:v  x=1 a  scheduler
      it''s  I scheduler  日本語  a  日本語 0.5 Node 0.5 '
    : "\"<#\U0001F980"
  - "\U0001F980k:va":
    - 5.053981765910001e+122
  - ?I:
    - '!!@'
    - 'über: a 0.5  it''s''it''s  I  日本語  pod Node: pod: k:v: Node 日本語: it''s it''s  k:v
      pod: Node a . it''s-日本語 '
    - true
  - 'pod über über it''s pod über  a I über pod I  pod a I  ': 6.698916494846344
  - Node }:
    - 'I pod 日本語  Node  scheduler?}  it''s.scheduler 0.5 a pod pod|0.5 0.5 über a  I
      0.5%Node pod 日本語*scheduler 日本語  0.5 a 日本語 日本語 über 日本語  ~: x=1  pod: 日本語 I'
    - |-
      Node  über #x=1
      a  日本語

      a
      a  a
       it's x=1  Node
      it's
       pod #k:v
       it's x=1 k:v
       a
    - pod  I k:v I  0.5 a it's I  日本語 Node pod über k:v 0.5  pod 0.5 Node 0.5 0.5
      it's scheduler I Node pod pod
  - '日本語  pod I: a pod: scheduler pod: Node 日本語: über  0.5: I it''s pod x=1 scheduler  ':
    - '0.5  über  0.5 k:v  pod über über pod pod  日本語 pod '
    - 1.091829517854126e+10
  - "日本語  it's  I k:v\b\b a\ea  \f Node: \f: 日本語: 日本語: Node 0.5  k:v ":
    - |-
      a
       über 日本語  Node #a scheduler: I: 日本語  a x=1 über I #scheduler
       pod

      日本語
       0.5
       scheduler
       a über
       x=1
       über: a

      0.5
    - -305565.36558900296
  - -/.: 45955.21728515625
  - ? |-
      über
       -=
    : 'Node  x=1  I scheduler  日本語 I scheduler it''s 日本語 I scheduler I 0.5  x=1 pod  a
      a it''s it''s  0.5 '
  ordered:
    ' ': 84
    ' "': 13
    ' >100': 35
    ' 02': 5
    ' 9': 10
    ' 10': 118
    ' 100': 80
    ' Z1': 64
    ' b9': 66
    ' é1': 34
    ' Ω': 95
    '"': 52
    '" 1': 45
    '"_': 15
    '"_2': 110
    '"1': 106
    '"2': 68
    '"02': 73
    '"100': 114
    '-': 83
    -"9: 12
    -.: 113
    -Ω2: 78
    .: 27
    ".02": 9
    ".9": 4
    ".10": 54
    /: 117
    />1: 55
    /_: 111
    /~2: 6
    /1: 53
    /10: 74
    /100: 102
    '>': 43
    '>-2': 62
    '>.': 60
    '>>': 42
    '>~': 105
    '>1': 44
    '>A10': 20
    '>Ω': 72
    '>Ω2': 119
    _-: 49
    _.: 58
    _/10: 39
    __02: 76
    _02: 94
    _9: 71
    _10: 116
    _Z9: 109
    "~": 100
    ~/10: 3
    ~_: 97
    ~1: 38
    ~2: 14
    ~9: 82
    ~100: 41
    ~é100: 79
    A: 91
    A.: 75
    A/2: 40
    A~100: 86
    A2: 65
    A02: 99
    A10: 1
    A100: 19
    AZ100: 22
    Aa2: 61
    Ab9: 51
    Z: 96
    Z/: 0
    Z1: 57
    Z9: 107
    Z10: 56
    a.: 81
    a~10: 46
    a1: 37
    a9: 77
    aA: 23
    aA2: 30
    ab: 90
    b: 85
    b-9: 88
    b.10: 29
    b~: 48
    b02: 115
    b10: 108
    bA: 103
    bZ: 21
    bZ9: 18
    é: 28
    é-1: 63
    é1: 16
    é10: 25
    éΩ02: 92
    Ω-2: 50
    Ω.1: 93
    Ω1: 101
    Ω9: 67
    Ωa02: 87
