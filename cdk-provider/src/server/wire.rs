//! Values as the engine sends them, which is in MessagePack.

use cdk_plugin::grpc::Status;
use cdk_plugin::server::messages::DynamicValue;
use rmpv::Value;

use crate::value::{Data, Field, Shape};

/// Reads an object with these lists of fields. An absent one is null.
pub fn decode(value: Option<DynamicValue>, fields: &[&[Field]]) -> Result<Data, Status> {
    let Some(DynamicValue { msgpack }) = value.filter(|it| !it.msgpack.is_empty()) else {
        return Ok(Data::Null);
    };
    let value = rmpv::decode::read_value(&mut &*msgpack).ok();
    let mut data = value.and_then(to_data).ok_or_else(|| Status::internal("a malformed value"))?;
    fields.iter().for_each(|fields| find_numbers_in(fields, &mut data));
    Ok(data)
}

fn find_numbers_in(fields: &[Field], object: &mut Data) {
    let Data::Map(entries) = object else { return };
    for field in fields {
        entries.get_mut(field.name).into_iter().for_each(|it| find_numbers(field.shape, it));
    }
}

/// A number that fits no 64-bit type arrives as text. Only its shape tells it from a string.
fn find_numbers(shape: Shape, data: &mut Data) {
    match (shape, &mut *data) {
        (Shape::Number, Data::Text(digits)) => *data = Data::Number(std::mem::take(digits)),
        (Shape::List(item) | Shape::Set(item), Data::List(items)) => {
            items.iter_mut().for_each(|it| find_numbers(*item, it));
        }
        (Shape::Map(item), Data::Map(entries)) => {
            entries.values_mut().for_each(|it| find_numbers(*item, it));
        }
        (Shape::Object(fields), _) => find_numbers_in(fields, data),
        _ => {}
    }
}

pub fn encode(data: &Data) -> Option<DynamicValue> {
    let mut msgpack = Vec::new();
    rmpv::encode::write_value(&mut msgpack, &to_value(data)).expect("a vector takes any bytes");
    Some(DynamicValue { msgpack })
}

fn to_data(value: Value) -> Option<Data> {
    Some(match value {
        Value::Nil => Data::Null,
        // Its content may narrow down what the value can be, which a plan is free to forget.
        Value::Ext(..) => Data::Unknown,
        Value::Boolean(flag) => Data::Bool(flag),
        Value::Integer(number) => Data::Number(number.to_string()),
        Value::F32(number) => return to_data(Value::F64(number.into())),
        // The engine compares whole numbers exactly, and others by their shortest spelling.
        Value::F64(number) if number.fract() == 0.0 => Data::Number(format!("{:.0}", number + 0.0)),
        Value::F64(number) => Data::Number(number.to_string()),
        Value::String(text) => Data::Text(text.into_str()?),
        Value::Array(items) => Data::List(items.into_iter().map(to_data).collect::<Option<_>>()?),
        Value::Map(entries) => {
            let entry = |(key, value): (Value, _)| Some((key.as_str()?.into(), to_data(value)?));
            Data::Map(entries.into_iter().map(entry).collect::<Option<_>>()?)
        }
        Value::Binary(_) => return None,
    })
}

fn to_value(data: &Data) -> Value {
    match data {
        Data::Null => Value::Nil,
        Data::Unknown => Value::Ext(0, vec![0]),
        Data::Bool(flag) => Value::Boolean(*flag),
        Data::Number(digits) => {
            digits.parse::<i64>().map_or_else(|_| (**digits).into(), Into::into)
        }
        Data::Text(text) => (**text).into(),
        Data::List(items) => Value::Array(items.iter().map(to_value).collect()),
        Data::Map(entries) => {
            Value::Map(entries.iter().map(|(key, it)| ((**key).into(), to_value(it))).collect())
        }
    }
}
