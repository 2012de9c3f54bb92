terraform import rh_node.red red-1
