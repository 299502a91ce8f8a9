//! A directed graph, to order what depends on what and to find cycles.

/// How many nodes of a cycle are listed.
const LISTED: usize = 12;

/// Nodes are numbered from 0, and each edge carries a note of where it came from.
pub(crate) struct Graph<Note> {
    edges: Vec<Vec<(usize, Note)>>,
}

/// A cycle, found at the edge that closes it.
pub(crate) struct Cycle<'a, Note> {
    /// Each node with its edge to the next. Of a long cycle, only the last ones.
    pub(crate) links: Vec<(usize, &'a Note)>,
    pub(crate) is_whole: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unseen,
    /// On the stack, at this height.
    Open(usize),
    Done,
}

impl<Note> Graph<Note> {
    pub(crate) fn new(nodes: usize) -> Self {
        Self { edges: std::iter::repeat_with(Vec::new).take(nodes).collect() }
    }

    pub(crate) fn add(&mut self, from: usize, to: usize, note: Note) {
        self.edges[from].push((to, note));
    }

    /// Every node, each after all that it leads to, as far as cycles allow.
    ///
    /// The search keeps its own stack, since a chain may be as long as the rules.
    pub(crate) fn order(&self, mut on_cycle: impl FnMut(Cycle<Note>)) -> Vec<usize> {
        let mut marks = vec![Mark::Unseen; self.edges.len()];
        let mut order = Vec::with_capacity(marks.len());
        // Each open node, with how many of its edges have been taken.
        let mut stack = Vec::new();
        for start in 0..marks.len() {
            if marks[start] == Mark::Unseen {
                marks[start] = Mark::Open(0);
                stack.push((start, 0));
            }
            while let Some((node, taken)) = stack.last_mut() {
                let Some(&(next, _)) = self.edges[*node].get(*taken) else {
                    marks[*node] = Mark::Done;
                    order.push(*node);
                    stack.pop();
                    continue;
                };
                *taken += 1;
                match marks[next] {
                    Mark::Unseen => {
                        marks[next] = Mark::Open(stack.len());
                        stack.push((next, 0));
                    }
                    Mark::Open(height) => on_cycle(self.cycle(&stack[height..])),
                    Mark::Done => {}
                }
            }
        }
        order
    }

    fn cycle(&self, stack: &[(usize, usize)]) -> Cycle<'_, Note> {
        let listed = stack[stack.len().saturating_sub(LISTED)..].iter();
        let links = listed.map(|&(node, taken)| (node, &self.edges[node][taken - 1].1)).collect();
        Cycle { links, is_whole: stack.len() <= LISTED }
    }
}

impl<Note> Cycle<'_, Note> {
    /// Writes the cycle as `a -> b -> a`.
    pub(crate) fn describe(&self, name: impl Fn(usize) -> String) -> String {
        let mut names: Vec<_> = self.links.iter().map(|link| name(link.0)).collect();
        let first = names.first().cloned();
        names.extend((!self.is_whole).then(|| "…".to_owned()).into_iter().chain(first));
        names.join(" -> ")
    }
}
