package jsonata

type nodeKind uint8

const (
	literalNode nodeKind = iota
	nameNode
	variableNode
	wildcardNode
	descendantsNode
	parentNode
	regexNode
	pathNode      // children are the steps
	sortNode      // a step; children are the terms
	negateNode    // one child
	binaryNode    // two children; text is the operator
	conditionNode // test, then and perhaps else
	blockNode
	bindNode // text is the variable
	arrayNode
	objectNode // children are keys and values in turn
	lambdaNode // one child, the body
	callNode   // the function, then its arguments; nil stands for ?
	chainNode  // the two sides of ~>
	transformNode
)

// node is a part of the syntax tree.
type node struct {
	kind     nodeKind
	start    int
	text     string
	literal  value
	children []*node

	regex      *regex
	parameters []string
	signature  signature
	descending []bool // for each term of a sort
	binds      bool   // a block that needs a frame of its own

	// filters apply to the node's own result; stages apply as part of a path.
	filters, stages []stage
	group           *node // the objectNode of expr{…}
	keepArray       bool  // followed by []
	keepSingleton   bool  // a path with [] on one of its steps
	constructs      bool  // an array constructor at either end of a path

	focus, position string // the variables of @ and #
	tuples          bool   // binds variables for later steps
	// ancestor is set on a step whose context a later % refers to, and on that %.
	ancestor *ancestor
	// seeking lists the % within the node that still lack their step.
	seeking []*ancestor
}

// stage is a predicate, or a # that follows one.
type stage struct {
	predicate *node
	position  string
}

// ancestor ties a % to a step through a hidden variable.
type ancestor struct {
	variable string
	levels   int // steps still to climb
}

// lastStep returns the node that a predicate, @ or # after n belongs to.
func (n *node) lastStep() *node {
	if n.kind == pathNode {
		return n.children[len(n.children)-1]
	}
	return n
}

// bare reports that nothing follows the node.
func (n *node) bare() bool {
	return n.filters == nil && n.stages == nil && n.group == nil && !n.keepArray && !n.tuples
}

// bareName returns the name if n is a path of nothing else.
func (n *node) bareName() (string, bool) {
	step := n.lastStep()
	return step.text, step.kind == nameNode && len(n.children) == 1 && n.bare() && step.bare()
}

func (n *node) isNumber() bool { return n.kind == literalNode && typeOf(n.literal) == tNumber }

// with adds children to n, which takes over their search for ancestors.
func (n *node) with(children ...*node) *node {
	for _, child := range children {
		n.children = append(n.children, child)
		if child != nil {
			n.seeking = append(n.seeking, child.unresolved()...)
		}
	}
	return n
}

func (n *node) unresolved() []*ancestor {
	if n.kind == parentNode {
		return append(n.seeking[:len(n.seeking):len(n.seeking)], n.ancestor)
	}
	return n.seeking
}
