"""The Attentional Feature-pair Relation Network (Kang, Kim, Jun and Kim 2019). Equation numbers are the paper's."""
