//! A list that fits itself into a number of bytes, and always says what it leaves out.

/// The room that a section keeps for saying what it leaves out.
pub const NOTICE_BYTES: usize = 120;

const ADVICE: &str = "`cargo cdktf diff` shows everything.";

/// One entry of a list. Each form ends with a line break.
pub struct Item {
    /// What names it.
    pub short: String,
    /// That with all its detail.
    pub long: String,
}

/// Some items between a head and a tail, which are always shown if there is any item.
pub struct Section {
    pub head: String,
    pub items: Vec<Item>,
    pub tail: &'static str,
}

impl Item {
    /// An item that has no further detail.
    pub fn plain(text: String) -> Self {
        Self { short: text.clone(), long: text }
    }
}

impl Section {
    /// The room that it takes at most when it shows no item.
    pub fn least_bytes(&self) -> usize {
        if self.items.is_empty() { 0 } else { self.head.len() + self.tail.len() + NOTICE_BYTES }
    }

    /// The room for naming every item, besides [`Self::least_bytes`].
    pub fn short_bytes(&self) -> usize {
        self.items.iter().map(|item| item.short.len()).sum()
    }

    /// The room for all its detail, besides the two above.
    pub fn detail_bytes(&self) -> usize {
        self.items.iter().map(|item| item.long.len().saturating_sub(item.short.len())).sum()
    }

    /// Its text, with at most `room` bytes of items. Naming an item comes before any detail.
    pub fn render(&self, mut room: usize) -> String {
        if self.items.is_empty() {
            return String::new();
        }
        let named = self.items.iter().take_while(|item| take(&mut room, item.short.len())).count();
        let (mut text, mut shortened) = (self.head.clone(), 0);
        for Item { short, long } in &self.items[..named] {
            let fits = take(&mut room, long.len().saturating_sub(short.len()));
            shortened += usize::from(!fits);
            text += if fits { long } else { short };
        }
        text += self.tail;
        if named == self.items.len() && shortened > 0 {
            return text
                + &format!("\n**The detail of {shortened} does not fit here.** {ADVICE}\n");
        }
        text + &lack_of_room(named, self.items.len())
    }
}

/// The notice for a list of `all` items that has only `shown` of them, if that is fewer.
pub fn lack_of_room(shown: usize, all: usize) -> String {
    match all - shown {
        0 => String::new(),
        missing => format!("\n**{missing} of these {all} do not fit here.** {ADVICE}\n"),
    }
}

/// Takes `bytes` from `room`, if it has that many.
pub fn take(room: &mut usize, bytes: usize) -> bool {
    room.checked_sub(bytes).map(|rest| *room = rest).is_some()
}

/// Divides `room` evenly among `wishes`, none of which gets more than it asks for.
pub fn share(room: &mut usize, wishes: &[usize]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..wishes.len());
    order.sort_by_key(|index| wishes[*index]);
    let mut shares = vec![0; wishes.len()];
    for (served, index) in order.into_iter().enumerate() {
        shares[index] = wishes[index].min(*room / (wishes.len() - served));
        *room -= shares[index];
    }
    shares
}
