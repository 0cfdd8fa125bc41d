apiVersion: goldens.example.com/v1
kind: Bag
metadata:
  creationTimestamp: "2026-12-25T12:09:14Z"
  generation: 1
  name: trees
  namespace: goldens
  resourceVersion: "239"
  uid: 1f9f03a4-3289-4100-a37a-fa8a27a084ce
spec:
  deep:
    in:
    - in:
      - in:
        - in:
          - in:
            - in:
              - in:
                - in:
                  - in:
                    - in:
                      - in:
                        - in:
                          - in:
                            - in:
                              - in:
                                - in:
                                  - in:
                                    - in:
                                      - in:
                                        - in:
                                          - in:
                                            - in:
                                              - 'x=1: scheduler  über  x=1  über[it''s
                                                | a > a: pod I 0.5 a 0.5  日本語 |: a`日本語
                                                scheduler a 0.5*Node: %[x=1  pod pod
                                                pod\x=1 scheduler it''s  it''s it''s
                                                it''s'
  generated:
  - -58608311
  - A1: ">\e\U0001F980"
  - - Node scheduler x=1 日本語  x=1 日本語 k:v k:v scheduler  pod  0.5 pod  I a I Node  日本語
      日本語 scheduler scheduler a
  - 'scheduler pod a k:v scheduler Node  scheduler über I it''s  a I Node  日本語 pod
    k:v 0.5 Node 0.5 0.5 Node it''s '
  - []
  - /`
  - .A10: null
    /9:
    - - 'it''s: 日本語  a: a I scheduler pod über a:k:v it''s scheduler x=1 it''s 0.5
        pod x=1 über  日本語: 日本語  Node|a Node pod a  über I a  scheduler scheduler:
        x=1 k:v'
    - 2.1161039202699997e+41
    - '"é':
      - 'a pod 0.5 über über 日本語  I 0.5 0.5 日本語 scheduler Node über scheduler it''s
        a  scheduler '
      - 'scheduler pod`k:v x=1: scheduler 0.5 日本語 0.5%0.5?日本語 日本語  0.5  über it''s  0.5
        scheduler: "  % x=1 Node: über %~,: it''s\pod: a: , it''s über: a'
      '>':
      - scheduler  k:v 0.5  x=1 über  a über  k:v 日本語 日本語  x=1  it's  0.5 über Node  Node
        x=1 a 0.5  it's
    é"10: null
  - _: 'pod über  x=1 pod  a I 0.5 Node 0.5  Node pod it''s I I x=1 it''s x=1 pod  it''s  pod  '
    Z-1: 3.598140579162598e+07
    b/: 30
  - - true
    - ~b:
        '""9': {}
        ./100:
          ..: null
          A9: true
          a": |-
            scheduler  über
            x=1 pod: 0.5

            日本語: pod
            it's über a
             über #日本語  scheduler Node  a Node

            über
             0.5 #über 日本語 k:v
            I 日本語  I

            pod scheduler Node: Node: Node x=1
             x=1 über
             pod a
        aΩ02:
          '"A02': null
          /10: "日本語 a it's  it's\U0001F980\0 k:v  it's: pod k:v  I scheduler 0.5 k:v
            x=1 "
      Z: []
      b":
      - k:v
  - '0.5 über 日本語: a über ] 日本語  scheduler: 日本語  über: it''s 日本語.pod: ? 0.5: scheduler:
    x=1 日本語  it''s a a: . über~Node \''Node scheduler='
