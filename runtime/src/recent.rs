//! Small caches.

/// At most `N` things, the last used first.
pub(crate) struct Recent<T, const N: usize>(Vec<T>);

impl<T, const N: usize> Default for Recent<T, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const N: usize> Recent<T, N> {
    pub(crate) fn find(&mut self, suits: impl Fn(&T) -> bool) -> Option<&T> {
        let index = self.0.iter().position(suits)?;
        if index > 0 {
            self.0[..=index].rotate_right(1);
        }
        self.0.first()
    }

    /// What has been found or added last.
    pub(crate) fn latest_mut(&mut self) -> Option<&mut T> {
        self.0.first_mut()
    }

    /// Returns what has to make room.
    pub(crate) fn add(&mut self, new: T) -> Option<T> {
        self.0.insert(0, new);
        if self.0.len() > N { self.0.pop() } else { None }
    }
}

#[test]
fn what_has_been_unused_for_longest_goes_first() {
    let mut recent = Recent::<_, 3>::default();
    assert_eq!([1, 2, 3].map(|new| recent.add(new)), [None; 3]);
    assert_eq!(recent.find(|&it| it == 1), Some(&1));
    assert_eq!([4, 5, 6].map(|new| recent.add(new)), [2, 3, 1].map(Some));
    assert_eq!(recent.find(|&it| it == 1), None);
}
